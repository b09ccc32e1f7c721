import jax.numpy as jnp

matrix = jnp.ones((512, 512))
print(float((matrix @ matrix).sum()))
