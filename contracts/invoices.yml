owner: team:purchasing
freshness: {warn_after: 26h, error_after: 3d}
row_count: {min: 1, max_drop: 50%}
columns:
  invoice_no: {unique: true}
  net: {min: 0}
