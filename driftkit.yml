# A data repo aimed at the test bench. Start the bench with: python -m driftkit_testbench serve
name: testbench
