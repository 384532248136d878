//! Changing a part of some state for the length of one piece of work.

pub(crate) trait Scoped: Sized {
    /// Runs `work` while a part of the state has this value, then puts the old value back.
    fn with<S, T>(
        &mut self,
        part: fn(&mut Self) -> &mut S,
        value: S,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(part(self), value);
        let result = work(self);
        *part(self) = outer;
        result
    }

    /// Runs `work` while a list has these items at its end, then cuts it to its old length.
    fn with_pushed<S, T>(
        &mut self,
        list: fn(&mut Self) -> &mut Vec<S>,
        items: impl IntoIterator<Item = S>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let length = list(self).len();
        list(self).extend(items);
        let result = work(self);
        list(self).truncate(length);
        result
    }
}
