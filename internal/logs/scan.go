package logs

import (
	"bytes"
	"cmp"
	"context"
	"slices"
)

// regions is the stretches worth reading, in order, with margins that do not overlap.
type regions []Span

// add takes spans in order of their starts.
func (r *regions) add(s, bounds Span) {
	if s = (Span{s.From / cell * cell, (s.To + cell - 1) / cell * cell}).within(bounds); s.Len() <= 0 {
		return
	}
	if n := len(*r); n > 0 && s.From <= (*r)[n-1].To+marginBefore+marginAfter {
		(*r)[n-1].To = max((*r)[n-1].To, s.To)
		return
	}
	*r = append(*r, s)
}

// bridged joins regions whose margins are close: on a remote host, each region costs a process.
func (r regions) bridged() (joined regions) {
	for _, s := range r {
		if n := len(joined); n > 0 && s.From <= joined[n-1].To+2*(marginBefore+marginAfter) {
			joined[n-1].To = s.To
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// sizeFrom is the bytes that fetching all beyond an offset would take.
func (r regions) sizeFrom(offset int64) (size int64) {
	for _, s := range r {
		if s.From = max(s.From, offset); s.Len() > 0 {
			size += withMargins(s).Len()
		}
	}
	return size
}

// takeNewest removes, from the end, what one round trip should fetch.
func (r *regions) takeNewest(size int64) regions {
	var batch regions
	for n := len(*r); n > 0 && size > 0; n = len(*r) {
		last := &(*r)[n-1]
		take := Span{max(last.From, (last.To-size-cell)/cell*cell), last.To}
		if last.To = take.From; last.Len() == 0 {
			*r = (*r)[:n-1]
		}
		batch, size = append(batch, take), size-withMargins(take).Len()
	}
	slices.Reverse(batch)
	return batch
}

// segment finds the newest records in a span of a plain file, up to a limit. It expects none beyond the offset late.
func (s *sieve) segment(ctx context.Context, span Span, late int64, limit int) ([]run, error) {
	left, candidates, err := s.candidateRegions(ctx, span)
	remote := s.file.remote(span) != nil
	if remote {
		left = left.bridged()
	}
	found, each := pile{limit: limit, gap: foldGap}, left.sizeFrom(0)/max(candidates, 1)
	for size, growth := int64(step), int64(1); err == nil && len(left) > 0 && !found.full(); {
		// A round trip fetches what should fill the limit, and more each time that it did not.
		if remote {
			const largest = 16 << 20
			likely := max(each*int64(limit+4-found.rows), step)
			size, growth = min(left.sizeFrom(late)+likely*growth, largest), min(4*growth, largest/step)
		}
		batch := pile{limit: limit, gap: foldGap}
		err = s.slider.regions(ctx, s.file, Plain, left.takeNewest(size), s.onto(ctx, &batch))
		found.add(batch.runs...)
	}
	return found.runs, err
}

// onto sifts chunks that come oldest first, keeping the newest records.
func (s *sieve) onto(ctx context.Context, found *pile) func(chunk) error {
	return func(c chunk) error {
		newer := pile{limit: found.limit, gap: found.gap}
		err := s.sift(ctx, c, &newer)
		if err == nil && len(newer.runs) > 0 {
			newer.add(found.runs...)
			*found = newer
		}
		return err
	}
}

// candidateRegions covers each line that starts in the span and passes the filter, and tells about how many do.
func (s *sieve) candidateRegions(ctx context.Context, span Span) (found regions, lines int64, err error) {
	const usualLine = 256
	if s.filter.PassesAll() {
		return regions{span}, span.Len() / usualLine, nil
	}
	add := func(line Span) {
		found.add(Span{line.From - s.spread, line.To}, span)
		lines++
	}
	in := Span{span.From, min(span.To+s.spread+maxLine, s.file.Size)}
	if remote := s.file.remote(in); remote != nil {
		if remote.Find(ctx, Plain, in, s.filter, add) != nil {
			return regions{span}, span.Len() / usualLine, ctx.Err() // the host cannot filter; if it cannot read either, that shows next
		}
		return found, lines, nil
	}
	if need := int(min(in.Len(), step)); cap(s.slider.buf) < need {
		s.slider.buf = make([]byte, need)
	}
	for at := in.From; ctx.Err() == nil; {
		text, err := s.file.read(ctx, s.slider.buf[:min(in.To-at, step)], at)
		if err != nil {
			return nil, 0, err
		}
		s.passing(text, func(from, to int) { add(Span{at + int64(from), at + int64(to)}) })
		if at += int64(len(text)); at >= in.To {
			return found, lines, nil
		}
		// Go back to the start of the last line; in a long one, far enough to see any piece whole.
		at -= int64(maxLine - bytes.LastIndexByte(text[len(text)-maxLine:], '\n') - 1)
	}
	return nil, 0, ctx.Err()
}

// passing visits, in order, the lines of raw text that pass the filter once they are bare.
func (s *sieve) passing(text []byte, visit func(from, to int)) {
	if bytes.IndexByte(text, escape) < 0 {
		for from, to := range s.scanner.Lines(text) {
			visit(from, to)
		}
		return
	}
	p := &s.page
	p.load(chunk{buf: text, base: 1})
	s.preselect(0, p.lines(), true)
	for _, i := range s.candidates {
		visit(int(p.stored[i]), int(p.stored[i+1]))
	}
}

// stream finds the records before an offset in a file that can only be read from its start.
// With an error, they are those of the part that was read.
func (s *sieve) stream(ctx context.Context, upTo int64) ([]run, error) {
	found := pile{limit: s.Limit, gap: anyGap}
	if left, ok := s.archiveRegions(ctx, upTo); ok {
		if len(left) == 0 {
			return nil, nil
		}
		newest := left.takeNewest(8 << 20)
		if s.slider.regions(ctx, s.file, s.file.codec, newest, s.onto(ctx, &found)) != nil {
			found = pile{limit: s.Limit, gap: anyGap}
		} else if upTo = newest[0].From; found.full() || len(left) == 0 {
			return found.runs, nil
		}
	}
	older := pile{limit: s.Limit, gap: anyGap}
	sift := s.onto(ctx, &older)
	err := s.slider.all(ctx, s.file, upTo, func(c chunk) error {
		if !s.mayHold(c) {
			return nil
		}
		return sift(c)
	})
	found.add(older.runs...)
	return found.runs, cmp.Or(err, ctx.Err())
}

// archiveRegions asks a remote host to expand and filter an archive. If the host lacks the program, or the
// archive is damaged or too large, it is better read here, where the cause can be named.
func (s *sieve) archiveRegions(ctx context.Context, upTo int64) (regions, bool) {
	remote := s.file.remote(Span{0, s.file.Size})
	if remote == nil || s.filter.PassesAll() || !s.file.codec.archive() {
		return nil, false
	}
	var found regions
	bounds := Span{0, min(upTo, s.file.maxExpanded())}
	err := remote.Find(ctx, s.file.codec, Span{0, s.file.maxExpanded()}, s.filter, func(line Span) { found.add(Span{line.From - s.spread, line.To}, bounds) })
	return found, err == nil
}

// mayHold spares cutting into lines a chunk that the filter rules out.
func (s *sieve) mayHold(c chunk) bool {
	text := c.buf[c.own.From-c.base : min(c.own.To-c.base+s.spread+maxLine, int64(len(c.buf)))]
	for range s.scanner.Lines(text) {
		return true
	}
	return bytes.IndexByte(text, escape) >= 0
}

// scan is a search through one plain file.
type scan struct {
	file   *File
	sieves func() *sieve
	// late is about where the lines pass the window's end. It only sizes what is fetched at a time.
	late int64
	// wanted tells how many more rows are of use.
	wanted func() int
}

// segments visits the records a segment at a time, newest first, until visit returns false.
// Segments start small, as most searches end early, and are then searched side by side.
func (c scan) segments(ctx context.Context, span Span, visit func(runs []run, reached int64) bool) error {
	type result struct {
		runs    []run
		reached int64
		sieve   *sieve
		err     error
	}
	// Locally one more than the workers keeps them busy while a result is taken in.
	largest, most := int64(32<<20), workers+1
	_, remote := c.file.raw.(Remote)
	if remote {
		largest, most = 256<<20, workers
	}
	var pending []chan result
	var idle []*sieve
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		for _, running := range pending {
			<-running
		}
	}()
	size := int64(firstSegment)
	if remote && span.To < c.file.Size {
		// The sample does not help, and each segment costs round trips.
		size = min(64*size+max(span.To-c.late, 0), largest)
	}
	for width := 1; ; {
		for span.Len() > 0 && len(pending) < width {
			if len(idle) == 0 {
				idle = append(idle, c.sieves())
			}
			s, part, done := idle[0], Span{max(span.From, (span.To-size)/cell*cell), span.To}, make(chan result, 1)
			limit := c.wanted()
			go func() {
				r := result{reached: part.From, sieve: s}
				r.err = contained(func() (err error) { r.runs, err = s.segment(ctx, part, c.late, limit); return err })
				done <- r
			}()
			idle, pending, span.To, size = idle[1:], append(pending, done), part.From, min(size*16, size*2+32<<20, largest)
		}
		if len(pending) == 0 {
			return nil
		}
		r := <-pending[0]
		if pending, idle = pending[1:], append(idle, r.sieve); r.err != nil || !visit(r.runs, r.reached) {
			return r.err
		}
		if size > 16<<20 || !remote && size > 1<<20 {
			width = most
		}
	}
}
