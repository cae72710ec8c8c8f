/* The room on a volume. */
#include "os/windows/nt.h"

int pro__os_stat_volume(const os_descriptor *file, pro_volume_info *info) {
    HANDLE handle = win32_handle(file);
    FILE_FS_FULL_SIZE_INFORMATION room;
    int error = pro__nt_status(NtQueryVolumeInformationFile(
        handle, &(IO_STATUS_BLOCK){0}, &room, sizeof room, FileFsFullSizeInformation));
    if (error)
        return error;
    DWORD name_max, features;
    if (!GetVolumeInformationByHandleW(handle, NULL, 0, NULL, &name_max, &features, NULL, 0))
        name_max = features = 0;
    uint64_t unit = (uint64_t)room.SectorsPerAllocationUnit * room.BytesPerSector;
    *info = (pro_volume_info){
        .total_size = (uint64_t)room.TotalAllocationUnits.QuadPart * unit,
        .free_size = (uint64_t)room.ActualAvailableAllocationUnits.QuadPart * unit,
        .available_size = (uint64_t)room.CallerAvailableAllocationUnits.QuadPart * unit,
        .block_size = (uint32_t)unit,
        .name_max = name_max,
        .flags = features & FILE_READ_ONLY_VOLUME ? PRO_VOLUME_READ_ONLY : 0,
        .logical_sector_size = room.BytesPerSector};
    return 0;
}
