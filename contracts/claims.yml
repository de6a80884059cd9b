owner: team:finance
freshness: {warn_after: 26h, error_after: 3d}
row_count: {min: 1, max_drop: 50%}
columns:
  claim_no: {unique: true}
  status: {accepted_values: [Submitted, In review, Paid, Part paid, Denied]}
  billed: {min: 0}
  paid: {min: 0, max_nulls: 60%, severity: warn}
rules:
  - paid <= billed
