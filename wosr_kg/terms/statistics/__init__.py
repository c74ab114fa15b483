"""What a corpus as a whole says about its terms: the evidence that the `learned` ranking reads."""
