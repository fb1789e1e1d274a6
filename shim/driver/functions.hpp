#pragma once

// Every Level Zero function that the shim hooks or calls. A hook's export, its dlsym answer and its
// place in the DDI tables all follow from its row; its body stands under shim/hooks.
//
// Columns: name, number of parameters, DDI table, slot in it, and the API 1.x that added the slot.
// clang-format off
#define ZESHIM_FUNCTIONS(HOOK, CALL)                                                \
    CALL(zeDriverGet,                                      2, Driver,          0,  0) \
    CALL(zeDriverGetApiVersion,                            2, Driver,          1,  0) \
    CALL(zeDriverGetProperties,                            2, Driver,          2,  0) \
    HOOK(zeDriverGetExtensionFunctionAddress,              3, Driver,          5,  1) \
    HOOK(zeDeviceGet,                                      3, Device,          0,  0) \
    CALL(zeDeviceGetSubDevices,                            3, Device,          1,  0) \
    CALL(zeDeviceGetProperties,                            2, Device,          2,  0) \
    CALL(zeDeviceGetComputeProperties,                     2, Device,          3,  0) \
    CALL(zeDeviceGetModuleProperties,                      2, Device,          4,  0) \
    CALL(zeDeviceGetMemoryProperties,                      3, Device,          6,  0) \
    CALL(zeDeviceGetGlobalTimestamps,                      3, Device,         14,  1) \
    HOOK(zeDeviceSynchronize,                              1, Device,         22, 14) \
    HOOK(zeContextDestroy,                                 1, Context,         1,  0) \
    HOOK(zeContextMakeMemoryResident,                      4, Context,         4,  0) \
    HOOK(zeCommandQueueExecuteCommandLists,                4, CommandQueue,    2,  0) \
    HOOK(zeCommandQueueSynchronize,                        2, CommandQueue,    3,  0) \
    HOOK(zeCommandListCreate,                              4, CommandList,     0,  0) \
    HOOK(zeCommandListCreateImmediate,                     4, CommandList,     1,  0) \
    HOOK(zeCommandListDestroy,                             1, CommandList,     2,  0) \
    HOOK(zeCommandListReset,                               1, CommandList,     4,  0) \
    CALL(zeCommandListAppendBarrier,                       4, CommandList,     6,  0) \
    CALL(zeCommandListAppendSignalEvent,                   2, CommandList,    18,  0) \
    CALL(zeCommandListAppendWaitOnEvents,                  3, CommandList,    19,  0) \
    HOOK(zeCommandListAppendEventReset,                    2, CommandList,    20,  0) \
    HOOK(zeCommandListAppendLaunchKernel,                  6, CommandList,    22,  0) \
    HOOK(zeCommandListAppendLaunchCooperativeKernel,       6, CommandList,    23,  0) \
    HOOK(zeCommandListAppendLaunchKernelIndirect,          6, CommandList,    24,  0) \
    HOOK(zeCommandListAppendLaunchMultipleKernelsIndirect, 8, CommandList,    25,  0) \
    HOOK(zeCommandListHostSynchronize,                     2, CommandList,    28,  6) \
    HOOK(zeCommandListAppendLaunchKernelWithParameters,    7, CommandList,    36, 14) \
    HOOK(zeCommandListAppendLaunchKernelWithArguments,     9, CommandList,    37, 14) \
    HOOK(zeCommandListImmediateAppendCommandListsWithParameters,                      \
                                                           7, CommandList,    40, 16) \
    HOOK(zeCommandListImmediateAppendCommandListsExp,      6, CommandListExp,  1,  9) \
    HOOK(zeCommandListGetNextCommandIdExp,                 3, CommandListExp,  2,  9) \
    HOOK(zeCommandListGetNextCommandIdWithKernelsExp,      5, CommandListExp,  6, 10) \
    HOOK(zeCommandListUpdateMutableCommandKernelsExp,      4, CommandListExp,  7, 10) \
    HOOK(zeFenceHostSynchronize,                           2, Fence,           2,  0) \
    HOOK(zeEventPoolCreate,                                5, EventPool,       0,  0) \
    HOOK(zeEventPoolDestroy,                               1, EventPool,       1,  0) \
    HOOK(zeEventCreate,                                    3, Event,           0,  0) \
    HOOK(zeEventDestroy,                                   1, Event,           1,  0) \
    HOOK(zeEventHostSynchronize,                           2, Event,           3,  0) \
    CALL(zeEventQueryStatus,                               1, Event,           4,  0) \
    HOOK(zeEventHostReset,                                 1, Event,           5,  0) \
    HOOK(zeEventQueryKernelTimestamp,                      2, Event,           6,  0) \
    HOOK(zeEventCounterBasedCreate,                        4, Event,          11, 15) \
    HOOK(zeImageDestroy,                                   1, Image,           2,  0) \
    HOOK(zeSamplerDestroy,                                 1, Sampler,         1,  0) \
    HOOK(zeModuleCreate,                                   5, Module,          0,  0) \
    HOOK(zeModuleDestroy,                                  1, Module,          1,  0) \
    HOOK(zeModuleGetNativeBinary,                          3, Module,          3,  0) \
    HOOK(zeModuleGetGlobalPointer,                         4, Module,          4,  0) \
    CALL(zeModuleGetKernelNames,                           3, Module,          5,  0) \
    CALL(zeModuleGetProperties,                            2, Module,          6,  0) \
    CALL(zeModuleBuildLogDestroy,                          1, ModuleBuildLog,  0,  0) \
    CALL(zeModuleBuildLogGetString,                        3, ModuleBuildLog,  1,  0) \
    HOOK(zeKernelCreate,                                   3, Kernel,          0,  0) \
    HOOK(zeKernelDestroy,                                  1, Kernel,          1,  0) \
    HOOK(zeKernelSetCacheConfig,                           2, Kernel,          2,  0) \
    HOOK(zeKernelSetGroupSize,                             4, Kernel,          3,  0) \
    HOOK(zeKernelSuggestGroupSize,                         7, Kernel,          4,  0) \
    HOOK(zeKernelSuggestMaxCooperativeGroupCount,          2, Kernel,          5,  0) \
    HOOK(zeKernelSetArgumentValue,                         4, Kernel,          6,  0) \
    HOOK(zeKernelSetIndirectAccess,                        2, Kernel,          7,  0) \
    HOOK(zeKernelGetProperties,                            2, Kernel,         10,  0) \
    HOOK(zeKernelSetGlobalOffsetExp,                       4, KernelExp,       0,  1) \
    HOOK(zeKernelSchedulingHintExp,                        2, KernelExp,       1,  2) \
    HOOK(zeKernelGetAllocationPropertiesExp,               3, KernelExp,       3, 14)

// The DDI tables named above; zeGet<table>ProcAddrTable is wrapped for each.
#define ZESHIM_TABLES(TABLE)                                                          \
    TABLE(Driver) TABLE(Device) TABLE(Context) TABLE(CommandQueue) TABLE(CommandList) \
    TABLE(CommandListExp) TABLE(Fence) TABLE(EventPool) TABLE(Event) TABLE(Module)    \
    TABLE(ModuleBuildLog) TABLE(Kernel) TABLE(KernelExp) TABLE(Image) TABLE(Sampler)
// clang-format on

#define ZESHIM_IGNORE(...)
