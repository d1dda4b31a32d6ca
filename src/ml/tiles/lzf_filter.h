#pragma once

namespace pathvg::tiles {

/// Lets HDF5 read what h5py has compressed with its own filter, LZF, unless it can already.
void register_lzf_filter();

}  // namespace pathvg::tiles
