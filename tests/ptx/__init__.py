"""PTX instructions, with the results that the PTX ISA manual gives them."""
