version: 1
schema:
  type: object
  properties: {text: {type: string}, level: {enum: [low, high]}}
  required: [text, level]
