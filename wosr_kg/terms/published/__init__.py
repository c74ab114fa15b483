"""The method of Watanabe, Bollegala, Matsuo and Ishizuka, "Automatic Extraction of Related Terms using
Web Search Engines" (2011), as published."""
