# The demo turns on V302, the contradiction check, which is off by default.
evolve:
  contradictions: full
