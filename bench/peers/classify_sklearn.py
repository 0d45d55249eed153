"""kNN with scikit-learn's defaults on every core: TRAINING CASES K. The label is the first column."""

import json
import sys
import time

import numpy as np
from sklearn.neighbors import KNeighborsClassifier


def read(path):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return np.ascontiguousarray(table[:, 1:]), table[:, 0].astype(int)


training, (cases, labels) = read(sys.argv[1]), read(sys.argv[2])
start = time.perf_counter()
model = KNeighborsClassifier(int(sys.argv[3]), n_jobs=-1).fit(*training)
fitted = time.perf_counter()
predicted = model.predict(cases)
end = time.perf_counter()
print(json.dumps({"correct": int((predicted == labels).sum()), "fit": fitted - start, "predict": end - fitted}))
