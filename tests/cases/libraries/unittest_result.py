import io
import unittest
LIMIT = 3 + 1  # in
class Case(unittest.TestCase):
    def test_it(self):
        self.assertEqual(LIMIT, 5)  # in
outcome = unittest.TextTestRunner(stream=io.StringIO()).run(unittest.defaultTestLoader.loadTestsFromTestCase(Case))  # in
result = outcome.failures[0][1].splitlines()[-1]  # in
