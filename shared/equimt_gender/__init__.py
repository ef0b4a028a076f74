"""Gender analysis: lexicons, English cues and target-language morphology."""
