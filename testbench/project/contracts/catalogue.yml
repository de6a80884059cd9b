owner: team:pricing
columns:
  sku: {unique: true}
  price: {min: 0}
