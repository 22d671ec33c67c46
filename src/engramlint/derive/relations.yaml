version: 1
description: How one statement bears on another.
schema:
  type: object
  properties:
    text: {type: string, minLength: 1, description: The relation in one sentence.}
    subject: {type: string, minLength: 1, description: The id of the one statement.}
    object: {type: string, minLength: 1, description: The id of the other.}
    explanation: {type: string, description: Why it holds.}
    confidence: {type: number, minimum: 0, maximum: 1}
  required: [text, subject, object, explanation, confidence]
  additionalProperties: false
