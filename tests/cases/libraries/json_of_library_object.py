import argparse
import json
options = argparse.Namespace(a=1)  # in
options.b = [2]  # in
options.b.append(3)  # in
result = json.dumps(options, default=vars)  # in
