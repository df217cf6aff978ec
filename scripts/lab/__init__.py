"""What the demo, the loss test, the benchmarks and the end-to-end tests share."""
