/* The functions behind data scopes and updates, for both host.h and runtime.h. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/** Which way a section is copied: in on entry, and what regions wrote out on exit. */
typedef enum systole_use { SYSTOLE_INOUT, SYSTOLE_IN, SYSTOLE_OUT, SYSTOLE_SCRATCH } systole_use;

typedef struct systole_data systole_data;

/* Messages give the name and the place. */
systole_data *systole_enter_data_at(const volatile void * /*first*/, __SIZE_TYPE__ /*bytes*/, systole_use /*use*/,
                                    const char * /*name*/, const char * /*file*/, int /*line*/);
void systole_update_host_at(const volatile void * /*first*/, __SIZE_TYPE__ /*bytes*/, const char * /*name*/,
                            const char * /*file*/, int /*line*/);
void systole_update_device_at(const volatile void * /*first*/, __SIZE_TYPE__ /*bytes*/, const char * /*name*/,
                              const char * /*file*/, int /*line*/);
void systole_exit_data(systole_data * /*data*/);

#ifdef __cplusplus
}
#endif
