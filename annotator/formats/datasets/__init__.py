"""The layouts of MultiScan, ScanNet and IKEA-Manual, and of models' predictions."""
