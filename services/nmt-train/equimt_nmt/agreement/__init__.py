"""The learned agreement model: tags the target words that show one person's gender, and inflects them."""
