//! Evenly spaced items from a stream of unknown length, in bounded memory.

/// Keeps every item at first. Whenever it is full, it drops every other one and doubles its stride.
pub(super) struct Thinned<T> {
    items: Vec<T>,
    capacity: usize,
    /// The number of items that were offered.
    offered: usize,
    /// One item in this many is kept.
    stride: usize,
}

impl<T> Thinned<T> {
    /// Makes a store that never holds more than `capacity` items.
    pub fn new(capacity: usize) -> Self {
        Self {
            items: Vec::new(),
            capacity,
            offered: 0,
            stride: 1,
        }
    }

    /// Offers the stream's next item, which is made only if it will be kept.
    pub fn offer(&mut self, make_item: impl FnOnce() -> T) {
        if self.is_due() && self.items.len() == self.capacity {
            let items = std::mem::take(&mut self.items);
            self.items = items.into_iter().step_by(2).collect();
            self.stride *= 2;
        }
        if self.is_due() {
            self.items.push(make_item());
        }
        self.offered += 1;
    }

    /// The items that are kept, in the order in which they came.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    fn is_due(&self) -> bool {
        self.offered.is_multiple_of(self.stride)
    }
}
