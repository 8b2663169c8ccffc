"""What the languages share: decoding, splitting and limits. Also the syntax of KLEE's options."""
