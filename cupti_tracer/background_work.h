// Runs one piece of work on another thread while this one waits for the driver.
#pragma once

void begin_background_work(void (*work)(void));

// On return the work is either complete or will never begin.
void end_background_work(void);
