"""A start-up in phases, each on one line. Prints the time at the end of each, by line."""

import inspect
import json
import time

ends = {}


def done(_):
    ends[inspect.currentframe().f_back.f_lineno] = time.time()


done(None)
done(torch := __import__("torch"))
done(model := torch.nn.Sequential(*[torch.nn.Linear(4096, 4096) for _ in range(16)]))
done(time.sleep(1))
done(model.cuda())
done(model(torch.ones(8, 4096, device="cuda")).sum().item())
print(json.dumps(ends))
