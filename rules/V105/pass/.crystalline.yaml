verify:
  token_budget: 50
