"""The language of house rules: conditions, effects, and the rules made of them."""
