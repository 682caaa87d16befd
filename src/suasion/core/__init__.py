"""What every layer shares: errors, labels, checked numbers and the rule for ties."""
