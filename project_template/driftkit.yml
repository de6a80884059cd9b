# yaml-language-server: $schema=.driftkit/driftkit.schema.json
name: @NAME@
