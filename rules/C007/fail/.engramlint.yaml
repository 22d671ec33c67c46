claims:
  constraints:
  - {name: margin-cap, keys: {m: Acme.margin}, holds: margin <= 100, description: margin above 100%}
