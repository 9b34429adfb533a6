"""Recordings as arrays for other people's methods: features, labels and splits. See docs/research.md."""
