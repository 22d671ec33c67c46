evolve:
  contradictions: full
