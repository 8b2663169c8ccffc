"""What the languages share: decoding, splitting and limits."""
