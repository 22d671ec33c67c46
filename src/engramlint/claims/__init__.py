"""Facts stated as `(subject, relation) → value`, and the conflicts among them."""
