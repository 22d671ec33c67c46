version: 1
description: The same question as `contradiction`, with the policy in words. Needs the alias `local`.
trigger:
  manual: true
  min_interval: 10m
sources:
  new: {kind: changes, max_records: 20, max_tokens: 2000}
  near: {kind: related, neighbours: 3, max_records: 40, max_tokens: 4000}
model: local
tasks:
  - use: llm
    prompt: |
      These statements are new:
      {{ new }}

      These are the closest ones in other notes:
      {{ near }}

      Make a record for each pair that cannot both hold, such as two dates for one delivery.
      A refinement, another subject or a difference in emphasis is no contradiction.
      Cite both ids, and give the new one as `subject` and the other as `object`.
      If there is no such pair, give no records.
emit: {collection: relations, type: contradiction}
