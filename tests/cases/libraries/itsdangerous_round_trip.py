import itsdangerous
signer = itsdangerous.URLSafeSerializer("k")
data = {"n": 1}  # in
data["n"] += 1  # in
result = signer.loads(signer.dumps(data))["n"]  # in
