"""What the demo and the tests share: private database servers on loopback."""
