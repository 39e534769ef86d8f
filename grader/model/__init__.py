"""The plain data that every layer shares: errors, results, materials and stored records."""
