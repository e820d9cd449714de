"""Mathematics and rules that several families of codes use."""
