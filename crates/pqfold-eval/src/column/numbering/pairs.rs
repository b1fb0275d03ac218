//! Numbers pairs of numbers.

use super::ABSENT;
use super::wholes::Wholes;

pub struct Pairs {
    pub count: u32,
    /// By left number: the right one that it first came with, and their number. Where one column nearly decides the
    /// next, as an id does a name, few pairs need anything else. `None` once many do.
    firsts: Option<Vec<(u32, u32)>>,
    /// By the left number and then `right_bits` bits of the right one.
    rest: Wholes,
    right_bits: u32,
}

impl Default for Pairs {
    fn default() -> Self {
        Self { count: 0, firsts: Some(Vec::new()), rest: Wholes::default(), right_bits: 0 }
    }
}

#[inline]
fn key(left: u32, right: u32, right_bits: u32) -> i64 {
    if left == ABSENT || right >> right_bits != 0 { -1 } else { i64::from(left) << right_bits | i64::from(right) }
}

impl Pairs {
    pub fn bytes(&self) -> usize {
        self.firsts.as_ref().map_or(0, |firsts| firsts.capacity() * 8) + self.rest.bytes()
    }

    pub fn find(&self, left: &[u32], right: &[u32]) -> Vec<u32> {
        let (pairs, bits) = (left.iter().zip(right), self.right_bits);
        let Some(firsts) = &self.firsts else {
            return self.rest.find(pairs.map(|(&left, &right)| key(left, right, bits)));
        };
        let number = |(&left, &right): (&u32, &u32)| match firsts.get(left as usize) {
            Some(&(first, number)) if first == right => number,
            Some(_) => self.rest.get(key(left, right, bits)),
            None => ABSENT,
        };
        pairs.map(number).collect()
    }

    /// Left numbers first appear in order, and right ones are below `rights`.
    pub fn add(&mut self, left: &[u32], right: &[u32], rights: u32) -> Vec<u32> {
        self.rearrange(rights.next_power_of_two().trailing_zeros());
        let mut numbers = self.find(left, right);
        for (row, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == ABSENT) {
            let (left, right) = (left[row], right[row]);
            if let Some(firsts) = self.firsts.as_mut().filter(|firsts| firsts.len() == left as usize) {
                firsts.push((right, self.count));
            }
            *number = match self.firsts.as_ref().map(|firsts| firsts[left as usize]) {
                Some((first, number)) if first == right => number,
                _ => self.rest.get_or_insert(key(left, right, self.right_bits), self.count),
            };
            self.count += u32::from(*number == self.count);
        }
        numbers
    }

    fn rearrange(&mut self, right_bits: u32) {
        if right_bits > self.right_bits {
            let (old, bits) = (std::mem::take(&mut self.rest), std::mem::replace(&mut self.right_bits, right_bits));
            for (pair, number) in old.entries() {
                self.rest
                    .get_or_insert(key((pair >> bits) as u32, (pair & ((1 << bits) - 1)) as u32, right_bits), number);
            }
        }
        let firsts = self.firsts.take_if(|firsts| self.rest.count() > firsts.len() / 4);
        for ((right, number), left) in firsts.into_iter().flatten().zip(0..) {
            self.rest.get_or_insert(key(left, right, self.right_bits), number);
        }
    }
}
