claims:
  constraints:
  - {name: margin-cap, keys: {m: Acme.margin}, holds: m <= 100, description: margin above 100%}
