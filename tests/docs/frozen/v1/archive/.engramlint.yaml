version: 1
evolve: {contradictions: off, statements: auto, threshold: 0.9}
profile: notes
exclude: [drafts/**]
statuses: {retired: [on ice]}
keys: {valid_to: [best_before]}
rules: {V001: warning, D001: {types: [contradiction]}}
claims:
  single_valued: [headquartered_in]
  aliases: {New York: [NYC]}
  constraints:
  - {name: margin-cap, keys: {m: Acme.margin}, holds: m <= 100, description: margin above 100%}
