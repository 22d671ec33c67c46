version: 1
description: Statements that cannot both hold. Runs on this machine.
sources:
  new: {kind: changes}
  near: {kind: related, neighbours: 3}
tasks:
  - use: nli
    find: contradiction
    threshold: 0.8
emit: {collection: relations, type: contradiction}
