//! A map from whole numbers. While they lie close together, as ids and dates do, it is an array and hashes nothing.

use foldhash::HashMap;

use super::ABSENT;

#[derive(Default)]
pub struct Wholes {
    count: usize,
    least: i64,
    greatest: i64,
    /// The key of `dense[0]`.
    base: i64,
    /// Either this or `sparse` is empty.
    dense: Vec<u32>,
    sparse: HashMap<i64, u32>,
}

impl Wholes {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn bytes(&self) -> usize {
        self.dense.len() * 4 + self.sparse.capacity() * 20
    }

    #[inline]
    fn place(&self, key: i64) -> usize {
        usize::try_from(key.wrapping_sub(self.base) as u64).unwrap_or(usize::MAX)
    }

    #[inline]
    pub fn get(&self, key: i64) -> u32 {
        *self.dense.get(self.place(key)).or_else(|| self.sparse.get(&key)).unwrap_or(&ABSENT)
    }

    #[inline]
    pub fn find(&self, keys: impl Iterator<Item = i64>) -> Vec<u32> {
        match self.sparse.is_empty() {
            true => keys.map(|key| *self.dense.get(self.place(key)).unwrap_or(&ABSENT)).collect(),
            false => keys.map(|key| *self.sparse.get(&key).unwrap_or(&ABSENT)).collect(),
        }
    }

    /// The key's number, which is `next` if it had none.
    #[inline]
    pub fn get_or_insert(&mut self, key: i64, next: u32) -> u32 {
        let place = self.place(key);
        let number = match self.dense.get_mut(place) {
            Some(number) => number,
            None => self.sparse.entry(key).or_insert(ABSENT),
        };
        if *number != ABSENT {
            return *number;
        }
        *number = next;
        (self.least, self.greatest) =
            if self.count == 0 { (key, key) } else { (self.least.min(key), self.greatest.max(key)) };
        self.count += 1;
        if !self.sparse.is_empty() && (!self.dense.is_empty() || self.count.is_power_of_two()) {
            self.rearrange();
        }
        next
    }

    pub fn entries(&self) -> impl Iterator<Item = (i64, u32)> {
        let dense = self.dense.iter().zip(0..).map(|(&number, at)| (self.base.wrapping_add(at), number));
        dense.filter(|(_, number)| *number != ABSENT).chain(self.sparse.iter().map(|(&key, &number)| (key, number)))
    }

    #[cold]
    fn rearrange(&mut self) {
        let (range, count) = (self.greatest.abs_diff(self.least), self.count as u64);
        if range > (64 * count).min((8 * count).max(1 << 21)) {
            if !self.dense.is_empty() {
                (self.sparse, self.dense) = (self.entries().collect(), Vec::new());
            }
            return;
        }
        // Room on both sides keeps growth amortised.
        let spare = range / 2 + 16;
        let (base, mut dense) = (self.least.wrapping_sub(spare as i64), vec![ABSENT; (range + 2 * spare) as usize]);
        self.entries().for_each(|(key, number)| dense[key.wrapping_sub(base) as usize] = number);
        (self.base, self.dense, self.sparse) = (base, dense, HashMap::default());
    }
}
