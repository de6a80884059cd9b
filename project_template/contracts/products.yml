# yaml-language-server: $schema=../.driftkit/contract.schema.json
freshness: {warn_after: 26h, error_after: 3d}
row_count: {min: 1, max_drop: 50%}
columns:
  sku: {unique: true}
  price: {min: 0}
rules:
  - price <= list_price
