"""Find Spanish dropped subjects and *su*, match them with English pronouns, and classify their gender."""
