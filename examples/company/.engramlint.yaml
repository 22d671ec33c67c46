claims:
  single_valued: [headquartered_in, tax_rate, ceo, revenue, margin]
  aliases: {New York: [NYC]}
  constraints:
  - {name: margin-cap, keys: {m: Acme.margin}, holds: m <= 100, description: margin above 100%}
