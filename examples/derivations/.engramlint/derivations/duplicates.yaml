version: 1
description: Statements that say the same in two notes.
sources:
  new: {kind: changes}
  near: {kind: related, neighbours: 2, min_similarity: 0.95}
tasks:
  - use: nli
    find: agreement
    verb: repeats
    threshold: 0.8
emit: {collection: relations, type: duplicates}
