rules:
  D001: {types: [contradiction, duplicates]}
