"""The views of a why-chain, and of the suspects of a failing test."""
