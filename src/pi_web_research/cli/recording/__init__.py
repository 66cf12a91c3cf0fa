"""`ask --record`: a run's HTTP traffic as a vcrpy cassette, which the tests can replay."""
